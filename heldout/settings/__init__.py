"""Django settings, in a module for each subject. Operators configure them through environment variables."""

from heldout.settings.accounts import *  # noqa: F403
from heldout.settings.api import *  # noqa: F403
from heldout.settings.database import *  # noqa: F403
from heldout.settings.monitoring import *  # noqa: F403
from heldout.settings.security import *  # noqa: F403
from heldout.settings.site import *  # noqa: F403
from heldout.settings.storage import *  # noqa: F403
from heldout.settings.workers import *  # noqa: F403
