"""Following a site's links with Django's test client."""

from html.parser import HTMLParser
from urllib.parse import urljoin, urlsplit

from django.urls import resolve

# These take seconds to generate, and are open to every role.
SLOW_ROUTES = {"api:docs", "api:schema", "client_wheel"}


class LinkParser(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.links = []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        if tag != "select":  # It sends its value with the request.
            self.links += [value for name, value in attrs if name == "hx-get" or (tag, name) == ("a", "href")]


def crawl_site(client):
    """Yield the referring URL, the URL and the response of one page for each route that links reach."""
    visited_routes, queue = set(SLOW_ROUTES), [("", "/")]
    while queue:
        referrer, url = queue.pop(0)
        if (route := resolve(urlsplit(url).path).view_name) in visited_routes:
            continue
        visited_routes.add(route)
        response = client.get(url, follow=True)
        yield referrer, url, response
        if not response.streaming and "text/html" in response.get("Content-Type", ""):
            links = [urljoin(url, link) for link in LinkParser(response.text).links]
            queue += [(url, link) for link in links if link.startswith("/")]
        else:
            b"".join(response)
