"""The released labs as a static JupyterLite site."""
