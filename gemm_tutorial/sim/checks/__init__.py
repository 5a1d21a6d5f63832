"""The checks that find what a GPU hides: races, missing waits and hangs."""
