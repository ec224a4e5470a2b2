uint8 severity
string text
