"""Request data that the routes of several domains share."""


def build_name_data(scenario):
    return {"name": "Renamed"}


def make_reason_builder(**fields):
    return lambda scenario: {"reason": "Agreed in class", **fields}
