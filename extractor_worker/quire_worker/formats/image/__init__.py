"""Photographs, scans and screenshots, as files and inside other documents."""
