"""Workbooks, written and edited by patching the XML of their package."""
