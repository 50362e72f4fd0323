"""The four models of Omi, Ueda & Aihara (2019), built from the port's layers."""
