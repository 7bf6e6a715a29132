"""Recording a formula into the library's graph."""
