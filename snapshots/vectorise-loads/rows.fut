def main (xss: [][4]u32) = map (\xs -> loop hash = 0 for x in xs do hash * 31 + x) xss
