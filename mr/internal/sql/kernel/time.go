package kernel

var timeFunctions = []Function{}
