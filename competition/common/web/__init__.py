"""The decorators, form helpers and middleware that all pages share."""
