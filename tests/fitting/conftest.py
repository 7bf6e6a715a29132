import python_package  # noqa: F401
