"""Reading a page's form as a browser would post it."""

from html.parser import HTMLParser

from django.utils.text import normalize_newlines


class FormParser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self._textarea_name, self._select_name = [], None, None

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        name, is_checkable = attributes.get("name"), attributes.get("type") in ("checkbox", "radio")
        if tag == "form":
            self.forms.append({})
        elif tag == "input" and name and (not is_checkable or "checked" in attributes):
            self.forms[-1][name] = attributes.get("value", "on" if is_checkable else "")
        elif tag == "textarea":
            self._textarea_name, self.forms[-1][name] = name, ""
        elif tag == "select":
            self._select_name = name
        elif tag == "option" and ("selected" in attributes or self._select_name not in self.forms[-1]):
            self.forms[-1][self._select_name] = attributes["value"]

    def handle_data(self, text):
        if self._textarea_name:
            text = normalize_newlines(text).removeprefix("\n")
            self.forms[-1][self._textarea_name] = text.replace("\n", "\r\n")

    def handle_endtag(self, tag):
        self._textarea_name = None


def read_form(response, field_name):
    """Return the values of the form in `response` that has a field named `field_name`."""
    parser = FormParser()
    parser.feed(response.text)
    return next(form for form in parser.forms if field_name in form)
