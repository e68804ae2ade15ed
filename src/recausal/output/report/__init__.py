"""HTML reports: the templates, and the page and plots for one discovery result."""
