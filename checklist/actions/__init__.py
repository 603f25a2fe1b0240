"""The only writers of the books. Each public function is one transaction."""
