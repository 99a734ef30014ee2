"""Pages and plots for people.

Import these modules when a page is first asked for, as they load matplotlib. They import the records' types for
checking only, since the modules that define those load scikit-learn.
"""
