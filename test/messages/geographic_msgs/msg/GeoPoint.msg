float64 latitude
float64 longitude
