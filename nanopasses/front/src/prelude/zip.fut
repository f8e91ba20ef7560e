-- An array of tuples is stored as a tuple of arrays, so zipping and unzipping only regroup those.

def zip2 [n] 'a 'b (as: [n]a) (bs: [n]b) : *[n](a, b) =
  primitive.copy (primitive.regroup (as, bs))
def zip3 [n] 'a 'b 'c (as: [n]a) (bs: [n]b) (cs: [n]c) : *[n](a, b, c) =
  primitive.copy (primitive.regroup (as, bs, cs))
def zip4 [n] 'a 'b 'c 'd (as: [n]a) (bs: [n]b) (cs: [n]c) (ds: [n]d) : *[n](a, b, c, d) =
  primitive.copy (primitive.regroup (as, bs, cs, ds))
def zip5 [n] 'a 'b 'c 'd 'e (as: [n]a) (bs: [n]b) (cs: [n]c) (ds: [n]d) (es: [n]e) : *[n](a, b, c, d, e) =
  primitive.copy (primitive.regroup (as, bs, cs, ds, es))
def zip [n] 'a 'b (as: [n]a) (bs: [n]b) : *[n](a, b) = zip2 as bs

def unzip2 [n] 'a 'b (xs: [n](a, b)) : ([n]a, [n]b) = primitive.regroup xs
def unzip3 [n] 'a 'b 'c (xs: [n](a, b, c)) : ([n]a, [n]b, [n]c) = primitive.regroup xs
def unzip4 [n] 'a 'b 'c 'd (xs: [n](a, b, c, d)) : ([n]a, [n]b, [n]c, [n]d) = primitive.regroup xs
def unzip5 [n] 'a 'b 'c 'd 'e (xs: [n](a, b, c, d, e)) : ([n]a, [n]b, [n]c, [n]d, [n]e) = primitive.regroup xs
def unzip [n] 'a 'b (xs: [n](a, b)) : ([n]a, [n]b) = unzip2 xs
