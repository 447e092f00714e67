from pages import browser, visit

__all__ = ["browser", "visit"]
