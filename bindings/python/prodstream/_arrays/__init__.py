"""The arrays that users pass: NumPy's, other libraries' containers, and those on a GPU."""
