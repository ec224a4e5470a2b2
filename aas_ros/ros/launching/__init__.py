"""Starting and stopping the nodes."""
