GlobalPositionTarget geo  # any type with a latitude and a longitude
