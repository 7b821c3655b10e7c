def run() -> None:
    """Print the built-in HTN domain, to copy and edit."""
    from jaxrts.htn import builtin_text

    print(builtin_text(), end="")
