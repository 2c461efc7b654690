package kernel

var numberFunctions = []Function{}
