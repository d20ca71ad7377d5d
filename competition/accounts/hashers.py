"""The password hasher."""

from django.contrib.auth.hashers import Argon2PasswordHasher


class LowCostArgon2PasswordHasher(Argon2PasswordHasher):
    """Argon2id with the minimum cost that OWASP recommends.

    With Django's default cost, a whole class signing in at once would stall the site.
    """

    memory_cost = 19 * 1024
    time_cost = 2
    parallelism = 1
