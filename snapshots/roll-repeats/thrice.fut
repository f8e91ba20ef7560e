def mix (x: u32) = x ^ x >> 7 ^ x << 9
def mix4 = mix >-> mix >-> mix >-> mix
def stir (seed: u32) = loop x = seed while x % 5 != 0 do (mix4 >-> mix4 >-> mix4 >-> mix4) x + 1
def main = map (stir >-> (+ 1) >-> stir >-> (+ 2) >-> stir >-> (+ 3) >-> stir >-> (+ 4) >-> stir)
