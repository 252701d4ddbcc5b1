"""An evaluation as tables, pages and figures."""
