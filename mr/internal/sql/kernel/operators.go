package kernel

var operators = []Function{}
