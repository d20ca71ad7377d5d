"""Teams and their members, submission quotas, extensions, and the changes that staff make to them."""
