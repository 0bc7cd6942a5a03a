"""Networks, recipes, the loop and export. The only package that imports PyTorch."""
