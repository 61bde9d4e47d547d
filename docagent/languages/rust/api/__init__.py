"""What a crate offers and how it is used, found without a toolchain."""
