"""The exception that baseline training raises."""


class Unsuitable(ValueError):
    """The model, features or metric cannot be used with the data. The message is written for users."""
