package kernel

var listFunctions = []Function{}
