"""Every route that the site serves."""

from django.urls import URLResolver, get_resolver


def iter_routes(patterns, namespace="", parameters=()):
    """Yield each route's name, with its API view class (None for a page) and the names of its parameters."""
    for pattern in patterns:
        names = (*parameters, *pattern.pattern.regex.groupindex)
        if str(pattern.pattern) == "accounts/":
            continue  # allauth's routes concern only the requesting user's own account.
        if isinstance(pattern, URLResolver):
            yield from iter_routes(
                pattern.url_patterns, f"{pattern.namespace}:" if pattern.namespace else namespace, names
            )
        else:
            yield f"{namespace}{pattern.name}", (getattr(pattern.callback, "cls", None), names)


SERVED_ROUTES = dict(iter_routes(get_resolver().url_patterns))
