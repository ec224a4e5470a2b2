# One measured quantity. A limit that is not set is NaN.

string name
string unit
float64 above
float64 below
