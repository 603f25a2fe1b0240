"""The built-in DispatchModules, and what admins define for them."""
