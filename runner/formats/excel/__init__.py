"""Sheets of .xlsx and .xls workbooks."""
