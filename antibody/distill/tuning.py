import numpy as np

T = dict(
    soft=3,
    n=3,
    idf=0.5,
    sz=20.0,
    nrm=0.5,
    dup=1,
    okn=20,
    q0=0.3,
    q1=0.7,
    mult=1.0,
    kk=4,
    cap=0.7,
    p=1.5,
    c=0.4,
    al=1.0,
    okc=1.6,
    fl=0.06,
    sig=9.0,
    w1=0.15,
    w2=0.0,
    pen=0.3,
    m=3.0,
    gam=0.9,
    note=0.15,
    sup=3,
    rec=0.45,
    fp=0.2,
    lift=6.0,
    tie=0.02,
    fb=0.0,
)
T.update(ch=0.1, sh=0.15)
T.update(worst=0, oks=0, fba=False, one=0)
T.update(p=0.75, ow=0.9, opc=np.inf, nf=600, ylab=0.15, C=0.6, mean=0.01, oks=2, fl=0.09, one=0.15)
