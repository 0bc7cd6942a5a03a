"""The published methods. `recipes` holds their settings, and the other modules their PyTorch parts."""
