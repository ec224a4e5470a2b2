GeoPoint position
