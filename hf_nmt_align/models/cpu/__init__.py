"""What makes a CPU faster, or spares its memory. Each trick was measured to pay, and no GPU meets any."""
