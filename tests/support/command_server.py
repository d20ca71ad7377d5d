"""Runs `heldout` commands in one long-lived process, so that Django is imported only once.

Each line of standard input is a JSON list of arguments. Each line of output is a command's output as JSON.
"""

import io
import json
import sys
from contextlib import redirect_stdout

from django.db import connections

from heldout.cli import main

if __name__ == "__main__":
    for line in sys.stdin:
        with redirect_stdout(io.StringIO()) as output:
            main(json.loads(line), standalone_mode=False)
        connections.close_all()
        print(json.dumps(output.getvalue()), flush=True)
