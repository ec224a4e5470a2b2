"""Tables as sondes and spreadsheets save them."""
