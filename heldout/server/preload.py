"""Importing this module sets up Django, and loads the code that the supervisor's children share."""

import tempfile
from importlib import import_module

from django.urls import reverse

from heldout.environment import freeze_new_objects, set_up_django

# The first call chooses the directory. If its disk were full by then, it would choose another one.
tempfile.gettempdir()
set_up_django()
# Frozen objects cause no garbage collection pauses, and their memory stays shared after a fork.
with freeze_new_objects():
    import_module("heldout.server.web")
    import_module("heldout.server.workers")
    reverse("home")  # This imports the views.
