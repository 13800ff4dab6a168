"""The tables in results/, and the report that shows them."""
