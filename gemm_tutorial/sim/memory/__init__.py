"""The three address spaces. Each turns lanes' addresses into offsets in one array of bytes."""
