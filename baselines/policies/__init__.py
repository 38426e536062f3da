"""What a policy's name means, and a loader for each kind of policy."""
