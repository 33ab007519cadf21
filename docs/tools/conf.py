"""Sphinx's settings for the site, whose pages stage.py gathers."""

project = "THREAD"
extensions = ["myst_parser", "sphinx.ext.autodoc"]
myst_heading_anchors = 4
default_role = "code"  # docstrings quote names as Markdown does
smartquotes = False  # which would turn the two hyphens of a flag into a dash

autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
autodoc_mock_imports = ["torch"]
autodoc_preserve_defaults = True
autodoc_typehints = "none"  # NumPy's types fill lines, and the docstrings give the shapes
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = "THREAD manual"
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_copy_source = False
html_show_copyright = False
