"""Markdown, code, notebooks, zips and sentences, each written in one way for every page and file."""
