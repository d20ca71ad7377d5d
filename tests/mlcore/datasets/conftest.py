import zipfile

import numpy as np
import pytest


@pytest.fixture
def write_files(tmp_path):
    """Return a function that writes files from keyword arguments, and returns their paths by name.

    A value is text, bytes, an array, a dictionary of arrays (.npz) or a dictionary of zip members. The files
    get no extension, so their format must be detected from content.
    """

    def write_contents(**contents):
        for name, content in contents.items():
            with (tmp_path / name).open("wb") as file:
                if isinstance(content, str | bytes):
                    file.write(content.encode() if isinstance(content, str) else content)
                elif isinstance(content, np.ndarray):
                    np.save(file, content)
                elif isinstance(next(iter(content.values())), np.ndarray):
                    np.savez_compressed(file, **content)
                else:
                    with zipfile.ZipFile(file, "w") as archive:
                        for member, data in content.items():
                            archive.writestr(member, data)
        return {name: tmp_path / name for name in contents}

    return write_contents
