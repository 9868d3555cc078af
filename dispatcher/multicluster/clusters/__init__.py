"""Pure: what each worker offers."""
