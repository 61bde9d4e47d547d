"""What a Go module offers and how it is used, found without the toolchain."""
